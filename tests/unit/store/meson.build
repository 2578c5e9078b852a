test('store', executable('test-store', 'test_store.c', dependencies: [criterion, collector]),
     suite: 'unit', timeout: 300)
