ANIMALS = ("owl", "bat")
