"""What an operator does besides answering: message, interrupt, budget, archive, export, save."""
