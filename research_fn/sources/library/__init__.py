"""The user's own papers: bibliographies, PDFs and folders of them."""
