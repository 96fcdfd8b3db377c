cuda: false
