// Gives one run of Pi its instructions and Bulldog's MCP server. Bulldog defines `run` above.
export default function (pi) {
  for (const [name, server] of Object.entries(run.mcpServers)) {
    pi.registerMcpServer(name, server);
  }
  // --append-system-prompt would displace the user's own APPEND_SYSTEM.md.
  pi.on("before_agent_start", (event) => {
    event.systemPromptOptions.sections.agent_instructions = run.instructions;
  });
}
