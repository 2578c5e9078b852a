test('views',
     executable('views', 'activity.c', 'advice.c', 'box.c', 'brief.c', 'display.c', 'escape.c',
                'lines.c', 'names.c', 'phases.c', 'profiles.c', 'save.c', 'pytorch.c', 'stacks.c',
                'stalls.c', 'units.c', 'waits.c', '../../../collector/command/cli/top/queue.c',
                dependencies: [criterion, collector]),
     suite: 'unit')
