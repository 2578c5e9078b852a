/* What the API's reset has to tell the CUDA hooks. */
#ifndef SHIM_CUDA_RESET_H
#define SHIM_CUDA_RESET_H

/* After recorder_reset: peaks restart from the live bytes, and device-time sampling starts over. */
void cuda_after_reset(void);

#endif
