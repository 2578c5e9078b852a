# Turns a text file into the lines of one C string, and ends the definition.
s/[\\"?]/\\&/g
s/.*/"&\\n"/
$a ;
