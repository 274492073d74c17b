# The peer of irt: fits mirt's two-parameter model to 70% of a folder's
# responses, and scores it on 20%. Only the fit of the items is timed.
suppressMessages(library(mirt))
rows <- read.csv(file.path(commandArgs(TRUE)[1], "responses.csv"))
user <- as.integer(factor(rows[[1]]))
item <- as.integer(factor(rows[[2]]))
set.seed(1)
draw <- runif(nrow(rows))
train <- draw < 0.7
answers <- matrix(NA_integer_, max(user), max(item), dimnames = list(NULL, paste0("i", seq_len(max(item)))))
answers[cbind(user, item)[train, ]] <- rows[[3]][train]
answered <- rowSums(!is.na(answers)) > 0

seconds <- system.time(fit <- mirt(answers[answered, ], 1, "2PL", verbose = FALSE))[["elapsed"]]

ability <- numeric(max(user))
ability[answered] <- fscores(fit)[, 1]
items <- coef(fit, simplify = TRUE)$items
test <- draw >= 0.8 & answered[user]
score <- items[item[test], "a1"] * ability[user[test]] + items[item[test], "d"]
right <- rows[[3]][test] == 1
auc <- (mean(rank(score)[right]) - (sum(right) + 1) / 2) / sum(!right)
cat(sprintf('{"seconds": %f, "quality": %f}\n', seconds, auc))
