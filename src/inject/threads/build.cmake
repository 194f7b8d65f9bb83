heddle_registry(agent ${CMAKE_CURRENT_LIST_DIR}/agents.txt ${CMAKE_CURRENT_LIST_DIR})
