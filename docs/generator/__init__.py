"""`make docs`: the parts of the manual that follow from the stored records and from the code."""
