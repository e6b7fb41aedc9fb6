schema: paperclip/v1
agents:
  editor:
    role: pm
    capabilities: Commissions research, checks it, and writes the briefing.
    adapter:
      type: claude_local
    permissions:
      canCreateAgents: false
  researcher:
    role: researcher
    capabilities: Searches the web, and keeps notes with sources.
    adapter:
      type: claude_local
    permissions:
      canCreateAgents: false
      canAssignTasks: false
projects:
  briefings:
    status: in_progress
routines:
  weekly-briefing:
    variables:
      - name: topic
        defaultValue: open-source AI agents
    triggers:
      - kind: schedule
        cronExpression: "0 7 * * 1"
        timezone: UTC
