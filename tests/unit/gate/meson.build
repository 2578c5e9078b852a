test('gate',
     executable('test-gate', 'test_account.c', 'test_identity.c', 'test_load.c', 'test_pattern.c',
                'test_quantity.c', 'test_rules.c', 'test_stats.c', 'test_tenant_waits.c',
                'test_timing.c', dependencies: [criterion, collector]),
     suite: 'unit', timeout: 600)
