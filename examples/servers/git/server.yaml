installer: uv
current: [mcp-server-git==2026.10.19, mcp==2.4.1]
previous: [mcp-server-git==2025.9.25, mcp==1.30.0]
writes: true
expect:
  breaking: [git_add.inputSchema] # `files` may no longer be empty
  conformance: []
