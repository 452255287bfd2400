# Simulates small matrices and stores what limma and edgeR make of them: Rscript make.R
suppressMessages({library(limma); library(edgeR)})
set.seed(1)
save <- function(x, name) write.table(signif(x, 10), paste0(name, ".tsv"), sep = "\t", quote = FALSE, row.names = FALSE, col.names = FALSE)
tests <- function(fit, ...) { fit <- eBayes(fit, ...); cbind(fit$coefficients[, 2], fit$t[, 2], fit$p.value[, 2], p.adjust(fit$p.value[, 2], "BH")) }

genes <- 150
class <- rep(0:1, 6); batch <- c(0, 0, 0, 1, 0, 1, 1, 1, 0, 1, 1, 0); paired <- rep(1:6, each = 2); mixed <- c(1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8)
spread <- sqrt(0.2 * 5 / rchisq(genes, 5))
x <- round(runif(genes, 4, 12) + spread * (matrix(rnorm(genes * 12), genes) + matrix(rnorm(genes * 8), genes)[, mixed]) +
  outer(rnorm(genes) * (1:genes <= 30), class) + outer(rnorm(genes, 0, 0.5), batch), 3)
holes <- x; holes[sample(length(x), 150)] <- NA
save(cbind(class, batch, paired, mixed), "samples"); save(holes, "holes"); save(x, "values")
design <- cbind(1, class)
save(tests(lmFit(x, design)), "plain")
save(tests(lmFit(holes, cbind(design, batch))), "batch_with_holes")
save(tests(lmFit(x, model.matrix(~ class + factor(paired)))), "paired")
consensus <- duplicateCorrelation(x, design, block = mixed)$consensus
save(cbind(tests(lmFit(x, design, block = mixed, correlation = consensus)), consensus), "mixed")

means <- outer(2^runif(genes, -1, 13), runif(12, 0.5, 2)) * 2^outer(2 * (1:genes <= 30), class)
counts <- matrix(rnbinom(genes * 12, mu = means, size = 8), genes)
kept <- filterByExpr(counts, group = class)
logged <- cpm(calcNormFactors(DGEList(counts[kept, ])), log = TRUE)
save(counts, "counts"); save(cbind(which(kept), logged), "log_cpm")
save(tests(lmFit(logged, design), trend = TRUE), "trend")

estimated <- round(counts * ifelse(runif(length(counts)) < 0.6, runif(length(counts), 0.8, 1.2), 1), 3)
kept <- filterByExpr(estimated, group = class)
logged <- cpm(calcNormFactors(DGEList(estimated[kept, ])), log = TRUE)
save(estimated, "estimated"); save(cbind(which(kept), logged), "estimated_log_cpm")
save(tests(lmFit(logged, design), trend = TRUE), "estimated_trend")
save(normalizeQuantiles(holes), "quantiles")
