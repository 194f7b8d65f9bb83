heddle_feature(MUTEX "The check mutex" PATHS src/inject/check/mutex tests/locks
  NEEDS HEDDLE_WITH_AGENT_PTHREAD "it needs HEDDLE_AGENT_PTHREAD")
