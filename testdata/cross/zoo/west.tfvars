site = "west"
