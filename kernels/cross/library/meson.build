# These are joined into one text, in this order.
builtin_files = files('work_items.cl')
