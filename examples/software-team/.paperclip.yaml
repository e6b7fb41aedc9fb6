schema: paperclip/v1
sidebar:
  agents: [lead, ada, ben, reviewer]
agents:
  lead:
    role: cto
    capabilities: Splits a request into parts, and sees it through review.
    adapter:
      type: claude_local
    permissions:
      canCreateAgents: false
  ada:
    role: engineer
    capabilities: Writes code and its tests.
    adapter:
      type: claude_local
    permissions:
      canCreateAgents: false
  ben:
    role: engineer
    capabilities: Writes code and its tests.
    adapter:
      type: claude_local
    permissions:
      canCreateAgents: false
  reviewer:
    role: qa
    capabilities: Reviews a finished change, and tries it out.
    adapter:
      type: claude_local
    permissions:
      canCreateAgents: false
projects:
  product:
    status: in_progress
    executionWorkspacePolicy:
      enabled: true
      defaultMode: isolated_workspace
      workspaceStrategy:
        type: git_worktree
