DESCRIPTION = "first words"
