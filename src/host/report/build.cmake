heddle_registry(view report/views.txt report)
heddle_registry(section report/sections.txt report)
heddle_registry(format report/formats.txt report)
