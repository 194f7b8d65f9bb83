/* Comes before the JSON that a helper prints, since login scripts and libraries print too.
 * The number is the version of the exchange. */
#pragma once

#define HD_ANSWER_MARK "\nheddle-answer-2 "
