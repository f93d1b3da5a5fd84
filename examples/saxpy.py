import gpushim
import numpy as np

program = gpushim.load_file("saxpy.cl")  # device="host" names one; gpushim.devices() lists them
x, y = (program.device.array(np.array(values, np.float32)) for values in ([1, 2, 3], [10, 20, 30]))
program.saxpy(2, x, y, size=3)  # local=... is optional; failures raise gpushim.Error
print(y.numpy())
