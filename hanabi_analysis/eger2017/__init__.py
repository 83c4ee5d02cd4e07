"""The data set of Eger, Martens and Alfaro Cordoba (2017), which is the default study."""
