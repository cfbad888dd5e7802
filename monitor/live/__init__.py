"""Keeps sessions in step with the service, and answers their requests. It knows no screen."""
