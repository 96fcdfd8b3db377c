workers: null  # the most cores or GPUs to use; null uses all
