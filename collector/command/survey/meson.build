command_sources += files('joint.c', 'listing.c', 'member.c', 'outsiders.c', 'places.c',
                         'plausible.c', 'removal.c', 'state.c', 'survey.c')
