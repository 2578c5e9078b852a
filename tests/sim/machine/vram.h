/* Who holds how much of each device's memory, among the processes that share SIMCUDA_SHARED, and
 * who has work queued. What a dead process held is free. Devices are numbered as the machine
 * numbers them. */
#ifndef SIM_VRAM_H
#define SIM_VRAM_H

#include <stdbool.h>
#include <stdint.h>

enum { VRAM_MAX_TENANTS = 256 };

struct vram_tenant {
    int pid;
    uint64_t bytes;
};

void vram_join(void);
void vram_leave(void);
bool vram_take(int device, uint64_t bytes);
void vram_give_back(int device, uint64_t bytes);
void vram_work_until(int device, uint64_t ns);
bool vram_has_work(int device);
uint64_t vram_used(int device);
unsigned vram_tenants(int device, struct vram_tenant tenants[VRAM_MAX_TENANTS]);

#endif
