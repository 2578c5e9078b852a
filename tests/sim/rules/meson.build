executable('rules', 'rules.c', dependencies: sim_driver)
executable('submissions', 'submissions.c', dependencies: sim_driver)
