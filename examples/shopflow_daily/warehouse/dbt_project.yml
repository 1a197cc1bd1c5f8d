name: shopflow
profile: shopflow
flags:
  send_anonymous_usage_stats: false
