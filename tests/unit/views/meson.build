test('views',
     executable('views', 'activity.c', 'advice.c', 'box.c', 'brief.c', 'display.c', 'escape.c',
                'lines.c', 'phases.c', 'profiles.c', 'save.c', 'pytorch.c', 'stalls.c', 'units.c',
                'names.c', 'stacks.c', 'waits.c', dependencies: [criterion, collector]),
     suite: 'unit')
