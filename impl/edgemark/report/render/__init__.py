"""Tables, figures and templates, whatever they show."""
