"""Who is listed, their photos, and the templates made from those."""
