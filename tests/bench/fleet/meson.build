executable('month', 'month.c', dependencies: collector)
