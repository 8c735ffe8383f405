# The project needs no settings. This file marks its folder.
