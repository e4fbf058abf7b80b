"""The shipped taggers, and the script that trains them."""
