# By sitting, the commit that stored its records, where no release has the code that made them.
20261225T182624.78af: bd4f2bd
