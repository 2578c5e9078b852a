shim_sources += files(
  'source.c',
  'hooks/closes.c',
  'hooks/explicit.c', 'hooks/file_calls.c', 'hooks/files.c', 'hooks/lock_calls.c', 'hooks/locks.c',
  'hooks/stdio_files.c', 'hooks/vram.c', 'hooks/waits.c',
  'infer/classify.c', 'infer/infer.c', 'infer/ledger.c', 'infer/trial.c',
  'locks/actor.c', 'locks/entries.c', 'locks/feed.c', 'locks/holds.c', 'locks/lock_files.c',
  'locks/locking.c', 'locks/open_files.c', 'locks/proc.c',
  'locks/pollers.c', 'locks/wait_lines.c',
  'scripts/blind_spots.c', 'scripts/family.c', 'scripts/inherited.c', 'scripts/keepers.c',
  'scripts/helpers.c', 'scripts/hidden_files.c', 'scripts/notes.c', 'scripts/signs.c',
  'scripts/unseen.c',
)
