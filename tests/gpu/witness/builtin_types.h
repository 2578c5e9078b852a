/* Empty on purpose. CUPTI's headers include the runtime's header of this name, and the witness uses
 * nothing of it. It needs parts of nvcc, which the wheels that come with PyTorch lack. */
