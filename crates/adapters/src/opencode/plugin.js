// Sets OpenCode up for one run, and prints the events that `opencode run` keeps to itself.
export const Bulldog = async (_opencode, run) => {
  const subagents = new Set();
  const print = (event) =>
    process.stdout.write(JSON.stringify({ timestamp: Date.now(), ...event }) + "\n");
  return {
    // A list in a settings file would replace the user's own.
    config: async (config) => {
      config.instructions = [...(config.instructions ?? []), run.instructions];
      config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), ...run.skills] };
      config.mcp = { ...config.mcp, ...run.mcp };
      config.experimental = { ...config.experimental, continue_loop_on_deny: true };
    },
    event: async ({ event: { type, properties } }) => {
      const { info, part, status } = properties ?? {};
      if (type === "session.created" && info.parentID) {
        subagents.add(info.id);
      } else if (type === "session.status" && status.type === "retry") {
        print(status);
      } else if (part?.type === "step-finish" && subagents.has(part.sessionID)) {
        print({ type: "subagent_step_finish", part });
      }
    },
  };
};
