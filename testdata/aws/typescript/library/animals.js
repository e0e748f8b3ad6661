exports.animals = ["owl", "bat"];
