installer: npm
current: ["@modelcontextprotocol/server-memory@2026.8.31", "@modelcontextprotocol/sdk@1.32.3"]
previous: ["@modelcontextprotocol/server-memory@2025.9.25"]
expect:
  breaking: []
  conformance: []
