/* A survey as text and as JSON. */
#pragma once

#include "host/report/json.h"
#include "host/report/text/text.h"
#include "host/survey/survey.h"

void hd_print_survey(const hd_survey *survey, const hd_text *text);
json_t *hd_json_survey(const hd_survey *survey);
