// A neural network's GELU and softplus, and a gamma curve, of each value.
kernel void activation(global const float* in, global float* out, float gamma) {
  size_t i = get_global_id(0);
  float x = in[i];
  float gelu = 0.5f * x * (1 + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
  out[i] = gelu + pow(log(1 + exp(x)), gamma);
}
