echo 2.50
