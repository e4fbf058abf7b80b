"""Children's ages in review text, and the age ranges that product titles state."""
