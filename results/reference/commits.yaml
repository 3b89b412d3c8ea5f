# By sitting, the commit that stored its records, where no release has the code that made them.
20261225T182624.78af: bd4f2bd
20261231T065315.6401: b12362f
20261231T110807.6f85: cb96ece
