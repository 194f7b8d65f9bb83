# heddle_embed comes from ../html, whose folder `page` its names start from.
set(own ../../html_diff/page)
heddle_embed(diff_body ${own}/body.html)
heddle_embed(diff_style style.css ${own}/diff.css)
heddle_embed(diff_script basics.js ${own}/summary.js ${own}/flame.js ${own}/scaling.js)
