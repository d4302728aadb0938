"""The REST API and the web app. Start reading at app.py."""
