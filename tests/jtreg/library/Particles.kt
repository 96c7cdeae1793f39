import java.util.stream.IntStream
import kotlin.math.sqrt

data class Particle(val x: Double, val y: Double) {
    operator fun minus(other: Particle) = Particle(x - other.x, y - other.y)
    val length get() = sqrt(x * x + y * y)
}

fun weight(n: Int, scale: Double = 0.5) = when (n % 4) {
    0 -> scale
    in 1..2 -> 2 * scale
    else -> 0.0
}

fun main() {
    val size = 20_000
    val particles = List(size) { Particle(it % 141 * 0.1, it / 141 * 0.2) }
    val anchors = particles.take(50)
    val pull = DoubleArray(size)
    IntStream.range(0, size).parallel().forEach { i -> pull[i] = anchors.sumByDouble { (it - particles[i]).length } * weight(i) }
    println(pull.contentHashCode())

    val step: (Int) -> Int = { it * 31 + 7 }
    println(IntStream.range(0, size).parallel().map { i -> (1..i % 20).fold(i) { h, k -> step(h) xor k } }.sum())
    println(particles.parallelStream().filter { it.x > it.y }.mapToLong { it.copy(y = 1.0).length.toLong() }.sum())
}
