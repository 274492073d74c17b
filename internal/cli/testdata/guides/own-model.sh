evenhand generate --user-count 1200 --item-count 150 --rows 40000 --out shop
evenhand train --data shop --dim 16 --out theirs.safetensors
evenhand export theirs.safetensors --user-vectors users.npy --user-ids users.txt --item-vectors items.npy --item-ids items.txt
evenhand recommend theirs.safetensors --data shop --out lists.csv
