/** grpc-js sends even loopback through `https_proxy`, and a proxy's loopback is not ours. */
export const proxyChannelArgs = (address: string): Record<string, number> =>
  /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/i.test(address) ? { 'grpc.enable_http_proxy': 0 } : {};
