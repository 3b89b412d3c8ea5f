# edgemark runs only what has changed. The second pass of LaTeX settles the references.
.PHONY: paper.pdf
paper.pdf:
	edgemark report study.yaml
	pdflatex -interaction=nonstopmode -halt-on-error paper
	pdflatex -interaction=nonstopmode -halt-on-error paper
